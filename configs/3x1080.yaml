# Overlay: three 8 GB cards with no fast half precision, such as the GTX 1080.
# For XLM and XLM-RoBERTa large, add --model.shard_optimizer true and --model.frozen_layers 1.
model:
  gradient_checkpointing: true
trainer:
  accelerator: gpu
  devices: 3
  precision: 32-true
  # Divides the batch; the global batch stays --data.batch_size.
  accumulate_grad_batches: 2
  strategy:
    class_path: pytorch_lightning.strategies.DDPStrategy
    init_args:
      gradient_as_bucket_view: true
      # None is unused. This stops DDP from rebuilding its buckets after the first step, when
      # it would hold the gradients twice.
      find_unused_parameters: true
