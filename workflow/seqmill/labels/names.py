"""The classes that seqmill itself names."""

NO_CLASS = "none"
SPLICE_CLASSES = [NO_CLASS, "acceptor", "donor"]  # the order of SpliceAI and OpenSpliceAI
BACKGROUND_CLASSES = ["background", "region"]
