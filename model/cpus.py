from joblib import cpu_count


def usable_cpus() -> int:
    """The cores this process may use: its affinity and its container's CPU quota both count."""
    return int(cpu_count())
