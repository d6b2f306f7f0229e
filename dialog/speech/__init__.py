"""Hearing and speaking: audio, voice detection, pronunciations, recognisers and voices."""
