from edgepinn.fitting.threads import one_thread

__all__ = ["one_thread"]
