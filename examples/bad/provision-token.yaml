apiVersion: resources.teleport.dev/v2
kind: TeleportProvisionToken
metadata:
  name: deploy-bot
  namespace: shop
spec:
  roles: [Bot]
  bot_name: deploy
  join_method: github
  github:
    allow:
      - ref: refs/heads/main
