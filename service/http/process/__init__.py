"""The server's operating-system processes: its workers, Kiwi's process, and their memory."""
