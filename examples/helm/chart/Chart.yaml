apiVersion: v2
name: training
description: A training Job that sets its queue through podLabels, as many charts do.
version: 0.1.0
