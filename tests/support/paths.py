from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests/cases"
# Archives of the operators' own CRDs and samples, which are not ours to ship. A plain clone does not have them.
UPSTREAM_ARCHIVES = sorted((ROOT.parent / "shared/upstream").glob("*.tar.gz"))
