"""The one sort of result that the commands give, and a printer for each format."""
