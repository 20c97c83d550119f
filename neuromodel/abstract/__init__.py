"""The paper's agent: vector codes, path integration and a key-value memory in place of neurons."""
