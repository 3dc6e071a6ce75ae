"""Go's `text/template` language: `parser.parse` turns text into the nodes of `tree`, and `evaluator` runs it.

The parser is ours because no package on PyPI is well kept, agrees with Go and takes linear time.
"""
