"""Bytes on the chip and in global memory, which of them are garbage, and who touched them."""
