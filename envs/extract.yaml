channels: [conda-forge]
dependencies:
  - python=3.12
  - h5py=3.16.0
  - numba=0.68.0
  - numpy=2.4.6
  - scipy=1.18.1
  - xopen=2.1.0
