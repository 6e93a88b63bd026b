channels: [conda-forge]
dependencies:
  - python=3.12
  - h5py=3.16.0
  - numba=0.68.0
  - numpy=2.4.6
  - tokenizers=0.23.3 # brings huggingface_hub, which fetches a model
  - xopen=2.1.0
