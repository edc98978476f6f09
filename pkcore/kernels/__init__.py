"""Path kernels: of pairs, and as Gram matrices."""
