# Hooks for https://pre-commit.com; see docs/ci.md. They run the `floatyboat` that is on the PATH, in one process, so
# that a library is seen together with the programs that import it.
- id: floatyboat-check
  name: floatyboat check
  description: Check Floatyboat programs and their demands of reproducibility.
  entry: floatyboat check
  language: system
  files: \.fb$
  require_serial: true
