def sensitivity_blocks(r): return []
