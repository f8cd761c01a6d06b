"""The batch job: check the input, cut it into blocks, embed or predict each, and write it safely.

`job` runs it all. `inputs` and `source` read, `work` says what is computed for a block, an engine
computes and writes the blocks, and `journal` and `finished` let a job resume.
"""
