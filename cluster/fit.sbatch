#!/usr/bin/env bash
# Trains on the GPUs that SLURM allots, and resumes whenever the job is requeued.
#
#   sbatch cluster/fit.sbatch --config propaganda_si --config 3x1080
#   sbatch --nodes 2 cluster/fit.sbatch --config propaganda_si --config 3x1080
#
# Lightning wants one task for each GPU, so change --ntasks-per-node and --gres together.
#SBATCH --job-name=spanwright
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=3
#SBATCH --gres=gpu:3
#SBATCH --cpus-per-task=2
#SBATCH --mem=48G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -euo pipefail

# A requeued job keeps its id, and so its folder.
run_dir=${RUN_DIR:-runs/job-$SLURM_JOB_ID}

# Only this shell gets the warning of the time limit. The run loses its unfinished epoch.
trap 'scontrol requeue "$SLURM_JOB_ID"' USR1

srun --kill-on-bad-exit=1 spanwright fit --run_dir "$run_dir" --resume \
  --trainer.num_nodes "$SLURM_JOB_NUM_NODES" --trainer.devices "$SLURM_NTASKS_PER_NODE" "$@" &
# In the background, because a shell runs no trap while it waits for a foreground command.
wait $!
