"""Writes a job's rows one chunk at a time, so that a killed job resumes after its last chunk."""
