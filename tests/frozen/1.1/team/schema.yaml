preset: generic
