"""What users call. Each verb reads its input once, then asks the layers below."""
