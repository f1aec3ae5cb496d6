"""`graphbert.train`: its recipes, the questions, the fitting, the output folder and publishing."""
