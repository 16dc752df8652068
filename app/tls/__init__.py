"""The served certificate: where it is kept, how it is reloaded, and who must trust it."""
