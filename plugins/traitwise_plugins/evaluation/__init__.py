"""The one engine: a task, a pipeline and a splitter give held-out predictions."""
