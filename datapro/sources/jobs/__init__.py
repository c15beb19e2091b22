"""What the commands and the flows do to a source. Each job joins the algorithms to a project's files and store."""
