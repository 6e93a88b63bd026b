cores: all
# Jobs wait while those that run would need more than this together. Set it to what your
# machine can spare. With less, BPE trains in more rounds.
resources:
  mem_mb: 14000
rerun-incomplete: true
