"""What Argo CD does with an Application or an ApplicationSet before any other tool runs."""
