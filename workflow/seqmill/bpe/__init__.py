"""One BPE trainer and one encoder, for every alphabet."""
