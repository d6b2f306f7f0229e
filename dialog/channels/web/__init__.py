"""Calls over a WebSocket, and the browser page that makes them."""
