from tools.generate import FILES

for path, generate in FILES.items():
    path.write_text(generate())
