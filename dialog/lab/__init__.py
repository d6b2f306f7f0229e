"""Measuring how well grammars and recognisers do."""
