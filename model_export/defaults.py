"""Defaults that the commands' help shows, and so must be known without PyTorch."""

BOX_TEACHER = "facebook/detr-resnet-50"
ADAPT_FRAMES, ADAPT_MINUTES = 160, 4.0
