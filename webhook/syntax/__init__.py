"""Other people's grammars: names, labels, selectors, durations and images. Nothing here knows of rules."""
