executor: slurm
jobs: 100 # in the queue or running at once
local-cores: 2 # for the few small steps that run where you start Snakemake
retries: 2 # each attempt asks for twice the memory and time
latency-wait: 60 # seconds for a shared file system to show a job's output
rerun-incomplete: true

# If your cluster has no defaults for them:
# default-resources:
#   slurm_partition: short
#   slurm_account: my_lab
