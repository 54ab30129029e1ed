"""The server: the pages, the guest check, and with a token the platform mode."""
