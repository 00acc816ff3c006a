apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: tictactoes.earayu.github.io.earayu.github.io
spec:
  group: earayu.github.io.earayu.github.io
  names:
    kind: TicTacToe
    listKind: TicTacToeList
    plural: tictactoes
    shortNames:
      - ttt
    singular: tictactoe
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .status.state
          name: State
          type: string
        - jsonPath: .status.nextPlayer
          name: Next
          type: integer
        - jsonPath: .status.chessboard1
          name: Top
          type: string
        - jsonPath: .status.chessboard2
          name: Middle
          type: string
        - jsonPath: .status.chessboard3
          name: Bottom
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .spec.opponent
          name: Opponent
          priority: 1
          type: string
        - jsonPath: .spec.bot.strategy
          name: Strategy
          priority: 1
          type: string
        - jsonPath: .status.seed
          name: Seed
          priority: 1
          type: integer
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: A game of tic-tac-toe. Play it by creating Moves that name it.
          properties:
            apiVersion:
              description: The group and version of this object.
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
            spec:
              default: {}
              description: The rules of this game. Editing them replays the game from the start.
              properties:
                bot:
                  default: {}
                  description: How the bot plays. It has no effect between two people.
                  properties:
                    seed:
                      description: "Picks among equally good cells: the same seed and moves give the same game. Without it, the operator chooses one and keeps it in an annotation."
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    strategy:
                      default: random
                      description: "`random` takes any free cell. `medium` takes a win, else blocks, else any free cell. `perfect` never loses, and wins as soon as it can."
                      enum:
                        - random
                        - medium
                        - perfect
                      type: string
                  type: object
                firstPlayer:
                  default: 1
                  description: Who moves first.
                  maximum: 2
                  minimum: 1
                  type: integer
                opponent:
                  default: bot
                  description: "Who player 2 is: the bot, or a second person."
                  enum:
                    - bot
                    - human
                  type: string
              type: object
            status:
              default: {}
              description: What the operator last observed.
              properties:
                chessboard1:
                  description: Row 0 of the board. Player 1 is O, player 2 is X, and an empty cell is a dash.
                  type: string
                chessboard2:
                  description: Row 1 of the board. Player 1 is O, player 2 is X, and an empty cell is a dash.
                  type: string
                chessboard3:
                  description: Row 2 of the board. Player 1 is O, player 2 is X, and an empty cell is a dash.
                  type: string
                conditions:
                  description: "`Ready`: the board reflects the spec and the Moves. `Finished`: the game is over."
                  items:
                    description: One aspect of the state of this object.
                    properties:
                      lastTransitionTime:
                        description: When `status` last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why, and what to do next, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The `metadata.generation` that this condition describes.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: Why, as one word for programs.
                        maxLength: 1024
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: Which aspect this is.
                        maxLength: 316
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                move:
                  description: The history of the game.
                  properties:
                    items:
                      description: The played moves, in order.
                      items:
                        description: A played Move, as it was submitted.
                        properties:
                          apiVersion:
                            description: The API version of the Move.
                            type: string
                          kind:
                            description: Always `Move`.
                            type: string
                          spec:
                            description: Who played where.
                            properties:
                              column:
                                description: The column, from 0 at the left.
                                type: integer
                              player:
                                description: Who moved.
                                maximum: 2
                                minimum: 1
                                type: integer
                              row:
                                description: The row, from 0 at the top.
                                type: integer
                              ticTacToeName:
                                description: The name of this game.
                                type: string
                            type: object
                          status:
                            description: A placeholder that keeps the shape of a Move. Read the Move itself for its verdict.
                            properties:
                              state:
                                description: Always `Processing`.
                                type: string
                            type: object
                        required:
                          - spec
                        type: object
                      maxItems: 9
                      type: array
                  type: object
                nextPlayer:
                  description: Whose turn it is. Absent once the game is over.
                  maximum: 2
                  minimum: 1
                  type: integer
                observedGeneration:
                  default: -1
                  description: The `metadata.generation` that this status describes; -1 until the operator has seen the object.
                  format: int64
                  type: integer
                seed:
                  description: The seed in use.
                  format: int32
                  maximum: 2147483647
                  minimum: -2147483648
                  type: integer
                state:
                  description: How the game stands. Between two people, any win is `humanWins`.
                  enum:
                    - playing
                    - draw
                    - humanWins
                    - botWins
                  type: string
                timestamp:
                  description: When the board last changed.
                  format: date-time
                  type: string
                winner:
                  description: Who won. Absent while nobody has.
                  maximum: 2
                  minimum: 1
                  type: integer
              type: object
          type: object
      served: true
      storage: true
      subresources:
        status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: moves.earayu.github.io.earayu.github.io
spec:
  group: earayu.github.io.earayu.github.io
  names:
    kind: Move
    listKind: MoveList
    plural: moves
    singular: move
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .spec.ticTacToeName
          name: Game
          type: string
        - jsonPath: .spec.player
          name: Player
          type: integer
        - jsonPath: .spec.row
          name: Row
          type: integer
        - jsonPath: .spec.column
          name: Column
          type: integer
        - jsonPath: .status.turn
          name: Turn
          type: integer
        - jsonPath: .status.state
          name: State
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].reason
          name: Reason
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].message
          name: Message
          priority: 1
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: One move in a TicTacToe. Editing or deleting a played Move rewinds the game to it.
          properties:
            apiVersion:
              description: The group and version of this object.
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
            spec:
              description: Who plays where, in which game.
              properties:
                column:
                  default: 0
                  description: The column, from 0 at the left to 2. The referee refuses any other as `OutOfBounds`.
                  type: integer
                player:
                  default: 1
                  description: "Who moves: 1 is O, 2 is X. Against the bot, only 1 may."
                  maximum: 2
                  minimum: 1
                  type: integer
                row:
                  default: 0
                  description: The row, from 0 at the top to 2. The referee refuses any other as `OutOfBounds`.
                  type: integer
                ticTacToeName:
                  description: The name of a TicTacToe in the same namespace. It cannot be changed.
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                    - message: cannot be changed; create a new Move for the other game
                      rule: self == oldSelf
                    - message: must be a valid name for a game. Use at most 253 lowercase letters, digits, "-" and ".", with a letter or digit at each end and around each dot.
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                turn:
                  description: "Which of the player's own moves this is: 1 for their first, 2 for their second. Numbered Moves may arrive in any order; unnumbered ones play in the order of their creation."
                  maximum: 5
                  minimum: 1
                  type: integer
              required:
                - ticTacToeName
              type: object
            status:
              default: {}
              description: What the operator last observed.
              properties:
                conditions:
                  description: "`Ready`: the Move is on the board. `Stalled`, present only while true: the Move is refused."
                  items:
                    description: One aspect of the state of this object.
                    properties:
                      lastTransitionTime:
                        description: When `status` last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why, and what to do next, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The `metadata.generation` that this condition describes.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: Why, as one word for programs.
                        maxLength: 1024
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: Which aspect this is.
                        maxLength: 316
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                observedGeneration:
                  default: -1
                  description: The `metadata.generation` that this status describes; -1 until the operator has seen the object.
                  format: int64
                  type: integer
                state:
                  description: "The verdict. `Processed`: on the board. `Processing`: waiting for its game or turn. `Duplicate`: the cell is taken. `NotAllowed`: refused for the reason that `Ready` gives."
                  enum:
                    - Processed
                    - Processing
                    - Duplicate
                    - NotAllowed
                  type: string
                turn:
                  description: Which of the player's own moves this is. Absent unless it is on the board.
                  maximum: 5
                  minimum: 1
                  type: integer
              type: object
          required:
            - spec
          type: object
      served: true
      storage: true
      subresources:
        status: {}
