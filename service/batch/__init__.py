"""The batch job: survey the input, cut it into parcels, embed each, and write it safely."""
