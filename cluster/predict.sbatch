#!/usr/bin/env bash
# Predicts in a job array, each task on its share of the documents.
#
#   sbatch --array 0-7 cluster/predict.sbatch MODEL INPUT...
#
# The results are predictions/0.jsonl and so on. A file is there only once its task is done, so
# after a failure resubmit the whole array: finished tasks end at once.
#SBATCH --job-name=spanwright-predict
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=04:00:00
set -euo pipefail

output=${OUTPUT_DIR:-predictions}/$SLURM_ARRAY_TASK_ID.jsonl
if [ -e "$output" ]; then
  echo "$output is already there."
else
  spanwright predict "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" -o "$output"
fi
