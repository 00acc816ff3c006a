apiVersion: v2
name: tictactoe-operator
description: Referees TicTacToe and Move objects.
type: application
version: 0.1.0
appVersion: 0.1.0
