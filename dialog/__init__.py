"""voxdialog: an offline voice dialogue runtime."""
