"""`--show-completion` and `--install-completion`."""

import os
from contextlib import suppress
from pathlib import Path

import click

from webhook.engine.errors import InputError
from webhook.syntax.text import quote

# In the home folder: the file for a shell's script, and the start-up file with the line that loads it.
_PLACES = {
    "bash": (".bash_completions/gatehouse.sh", ".bashrc", "source '{script}'"),
    "zsh": (".zfunc/_gatehouse", ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit"),
    "fish": (".config/fish/completions/gatehouse.fish", "", ""),
}


def show(context: click.Context, _option: click.Parameter, shell: str | None) -> None:
    if shell is not None and not context.resilient_parsing:
        print(_script(context, shell or _current_shell()))
        context.exit()


def install(context: click.Context, _option: click.Parameter, shell: str | None) -> None:
    if shell is None or context.resilient_parsing:
        return
    text = _script(context, shell := shell or _current_shell())
    if shell not in _PLACES:
        raise InputError(f"for {shell}, add what `gatehouse --show-completion {shell}` prints to your profile")
    name, start_up, line = _PLACES[shell]
    script = Path.home() / name
    try:
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(text)
        if start_up:
            _add_once(Path.home() / start_up, os.fsencode(line.format(script=script)))
    except OSError as error:
        raise InputError(f"cannot write {error.filename or script}: {error.strerror}") from error
    print(f"Completion for {shell} is installed in {script}. It works in the next shell that you start.")
    context.exit()


def _current_shell() -> str:
    """$SHELL comes second: it names the login shell, and a container has none."""
    import shellingham

    with suppress(shellingham.ShellDetectionFailure):
        name: str = shellingham.detect_shell()[0].replace("pwsh", "powershell")
        if name in (*_PLACES, "powershell"):
            return name
    return Path(os.environ.get("SHELL", "")).name


def _script(context: click.Context, shell: str) -> str:
    from click.shell_completion import get_completion_class

    if not (completion := get_completion_class(shell)):
        raise InputError(f"there is no completion for the shell {quote(shell)}; name bash, zsh, fish or powershell")
    return completion(context.command, {}, "gatehouse", "_GATEHOUSE_COMPLETE").source()


def _add_once(file: Path, line: bytes) -> None:
    if not (file.exists() and line in file.read_bytes()):
        with file.open("ab") as stream:
            stream.write(b"\n" + line + b"\n")
