"""The executor and its store: what runs steps, and knows when it need not."""
