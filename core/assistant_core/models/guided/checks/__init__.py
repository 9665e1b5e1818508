"""What catches a small model's usual mistakes: a tool that does not fit, made-up arguments, miscopied figures."""
