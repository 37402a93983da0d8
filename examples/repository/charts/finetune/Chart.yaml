apiVersion: v2
name: finetune
version: 0.1.0
