"""The batch job: summary the input, cut it into blocks, embed each, and write it safely."""
