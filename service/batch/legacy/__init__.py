"""Resumes the jobs that earlier releases began."""
