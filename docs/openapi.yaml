openapi: 3.0.3
info:
  title: peer
  version: "1"
  description: >-
    Search and read the documents of a whole cluster through any one peer. Nothing here changes
    anything. A token that is limited to groups gets the answers of a cluster that has no others.
    Lists are [], never null. Later versions may add fields.
security:
  - token: []

paths:
  /api/search:
    get:
      operationId: search
      summary: Search the whole cluster.
      parameters:
        - { name: q, in: query, required: true, schema: { type: string }, description: The query. }
        - name: limit
          in: query
          schema: { type: integer, minimum: 0, maximum: 1000, default: 10 }
          description: The most hits to return. 0 is all of them, and is refused if they are more than 1000.
        - { name: offset, in: query, schema: { type: integer, minimum: 0, maximum: 100000, default: 0 }, description: Hits to skip. }
        - $ref: "#/components/parameters/stem"
        - { name: snippets, in: query, schema: { type: integer, minimum: 0, maximum: 10, default: 0 }, description: The most snippets for each hit. 0 is 2. }
        - { name: facets, in: query, schema: { type: boolean, default: false }, description: Also count the matches by group and extension. }
      responses:
        "200":
          description: The answer. It may be incomplete, so check `complete`.
          content: { application/json: { schema: { $ref: "#/components/schemas/Result" } } }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429": { $ref: "#/components/responses/Overloaded" }
        default: { $ref: "#/components/responses/Error" }

  /api/documents/{id}:
    get:
      operationId: document
      summary: Read a window of a document's extracted text.
      description: To read all of it, ask again with `offset` set to `end`, until `end` equals `size`.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string }, description: A hit's id. }
        - { name: offset, in: query, schema: { type: integer, format: int64, minimum: 0, default: 0 }, description: "Where the window starts, in bytes of UTF-8." }
        - { name: length, in: query, schema: { type: integer, minimum: 0, maximum: 4194304, default: 0 }, description: The most bytes to return. 0 is 262144. }
        - { name: q, in: query, schema: { type: string }, description: A query whose matches are listed. }
        - $ref: "#/components/parameters/stem"
        - { name: match, in: query, schema: { type: integer, minimum: 0, default: 0 }, description: "If positive, the window surrounds this match of `q`, counting from 1." }
      responses:
        "200":
          description: The window.
          content: { application/json: { schema: { $ref: "#/components/schemas/Document" } } }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NotFound" }
        "429": { $ref: "#/components/responses/Overloaded" }
        "503": { $ref: "#/components/responses/Unavailable" }
        default: { $ref: "#/components/responses/Error" }

  /api/members:
    get:
      operationId: members
      summary: List every known peer.
      responses:
        "200":
          description: The peers, alive or not.
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Member" } } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        default: { $ref: "#/components/responses/Error" }

  /api/cluster:
    get:
      operationId: cluster
      summary: Describe the peers, the groups, and what cannot answer.
      responses:
        "200":
          description: The cluster as this peer knows it.
          content: { application/json: { schema: { $ref: "#/components/schemas/Cluster" } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        default: { $ref: "#/components/responses/Error" }

  /api/status:
    get:
      operationId: status
      summary: Describe one peer.
      parameters:
        - { name: member, in: query, schema: { type: string }, description: "A peer's name. Without it, this peer." }
        - { name: skipped, in: query, schema: { type: integer, minimum: 0 }, description: "The most skipped files to list. Without it, all." }
      responses:
        "200":
          description: Its readiness, folders and skipped files.
          content: { application/json: { schema: { $ref: "#/components/schemas/Status" } } }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NotFound" }
        "503": { $ref: "#/components/responses/Unavailable" }
        default: { $ref: "#/components/responses/Error" }

  /api/session:
    post:
      operationId: signIn
      summary: Trade the single-use code of `peer open` for a token that lasts 30 days.
      security: []
      requestBody:
        required: true
        content: { application/json: { schema: { type: object, required: [code], properties: { code: { type: string } } } } }
      responses:
        "200":
          description: A token that sees every group.
          content: { application/json: { schema: { type: object, required: [token], properties: { token: { type: string } } } } }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "413": { $ref: "#/components/responses/Invalid" }
        default: { $ref: "#/components/responses/Error" }

  /metrics:
    get:
      operationId: metrics
      summary: Scrape this peer with Prometheus.
      responses:
        "200":
          description: Prometheus's text format.
          content: { text/plain: { schema: { type: string } } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403":
          description: The token is limited to groups.
          content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
        default: { $ref: "#/components/responses/Error" }

  /healthz:
    get:
      operationId: health
      summary: Check that the peer runs.
      security: []
      responses:
        "200": { $ref: "#/components/responses/Fine" }
        default: { $ref: "#/components/responses/Error" }

  /readyz:
    get:
      operationId: readiness
      summary: Check that the peer has joined and can answer for all that it holds.
      security: []
      responses:
        "200": { $ref: "#/components/responses/Fine" }
        "503": { $ref: "#/components/responses/Unavailable" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: From `peer token` or `peer token new`. }

  parameters:
    stem: { name: stem, in: query, schema: { type: boolean, default: false }, description: Let unquoted words match their other forms. }

  responses:
    Fine:
      description: It does.
      content: { application/json: { schema: { type: object, required: [status], properties: { status: { type: string, enum: [ok] } } } } }
    Invalid:
      description: The request is malformed or past a limit.
      content: &error { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Unauthorized: { description: "The token or code is missing, unknown, revoked or expired.", content: *error }
    NotFound: { description: "It does not exist, or the token may not see it.", content: *error }
    Overloaded: { description: Too many requests are under way. Try again after Retry-After., content: *error }
    Unavailable: { description: A peer that is needed cannot answer now., content: *error }
    Error: { description: Any other refusal or failure., content: *error }

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string, description: The cause and the remedy. }
        offset: { type: integer, description: "For a malformed query, the place of the fault, in bytes." }

    Result:
      type: object
      required: [query, total, complete, took_ms, answered, missing, warnings, hits]
      properties:
        query: { type: string, description: The query as it was understood. }
        total: { type: integer, description: The exact number of matching documents in the groups that answered. }
        complete: { type: boolean, description: False if `missing` has an entry. }
        took_ms: { type: number }
        answered:
          type: array
          items:
            type: object
            required: [group, node]
            properties: { group: { type: string }, shard: { type: string }, node: { type: string } }
        missing: { type: array, items: { $ref: "#/components/schemas/Missing" } }
        warnings: { type: array, items: { type: string }, description: Unreadable documents and offline folders. }
        hits: { type: array, items: { $ref: "#/components/schemas/Hit" } }
        suggestion: { type: string, description: "A respelled query, when nothing matched." }
        facets:
          type: object
          required: [groups, extensions]
          properties:
            groups: { $ref: "#/components/schemas/Counts" }
            extensions: { $ref: "#/components/schemas/Counts" }

    Counts:
      type: array
      description: Largest first. Files without an extension count under "".
      items:
        type: object
        required: [value, count]
        properties: { value: { type: string }, count: { type: integer } }

    Missing:
      type: object
      required: [group, shard, reason]
      properties:
        group: { type: string, description: Empty while this peer has not joined the cluster. }
        shard: { type: string, description: 'Such as "2/3", or empty.' }
        reason: { type: string }
        forget: { type: array, items: { type: string }, description: Stopped peers to retire with `peer forget` if they are gone for good. }

    Hit:
      type: object
      required: [id, path, group, score, locations, snippets]
      properties:
        id: { type: string, description: Changes when the file's path or content does. }
        path: { type: string, description: Relative to its folder. }
        group: { type: string }
        score: { type: number }
        modified: { type: string, format: date-time }
        unit: { $ref: "#/components/schemas/Unit" }
        locations: { type: array, items: { $ref: "#/components/schemas/Location" } }
        snippets: { type: array, items: { $ref: "#/components/schemas/Snippet" } }

    Unit: { type: string, enum: [page, slide, sheet], description: What `page` counts. Absent in a format without pages. }

    Location:
      type: object
      required: [node, file, online]
      properties:
        node: { type: string }
        file: { type: string, description: "The absolute path on that peer, as its --display-path shows it." }
        online: { type: boolean, description: False while the peer or the folder is away. }
        local: { type: boolean, description: True on the peer that was asked. }

    Snippet:
      type: object
      required: [line, offset, parts]
      properties:
        page: { type: integer }
        page_name: { type: string, description: A sheet's name. }
        line: { type: integer, description: "From 1, and from the start of the page if there is one." }
        offset: { type: integer, format: int64, description: "The first match's place in the text, in bytes." }
        parts:
          type: array
          items:
            type: object
            required: [text]
            properties: { text: { type: string }, match: { type: boolean } }

    Document:
      type: object
      description: Offsets count bytes of UTF-8 from the start of the whole text.
      required: [id, path, group, locations, size, offset, end, text, pages, matches, total_matches]
      properties:
        id: { type: string }
        path: { type: string }
        group: { type: string }
        modified: { type: string, format: date-time }
        locations: { type: array, items: { $ref: "#/components/schemas/Location" } }
        size: { type: integer, format: int64, description: The whole text's. }
        offset: { type: integer, format: int64 }
        end: { type: integer, format: int64 }
        text: { type: string, description: The text from `offset` up to `end`. }
        unit: { $ref: "#/components/schemas/Unit" }
        pages:
          type: array
          description: The pages that overlap the window.
          items:
            type: object
            required: [number, offset]
            properties: { number: { type: integer }, name: { type: string }, offset: { type: integer, format: int64 } }
        matches:
          type: array
          description: The matches that start in the window. A window with more than 5000 ends early.
          items:
            type: object
            required: [number, start, end, line]
            properties:
              number: { type: integer }
              start: { type: integer, format: int64 }
              end: { type: integer, format: int64 }
              page: { type: integer }
              line: { type: integer }
        total_matches: { type: integer, description: The whole text's. }

    Member:
      type: object
      required: [name, addr, status, group, shard, ready, documents, behind, holdings]
      properties:
        name: { type: string }
        addr: { type: string }
        status: { type: string, enum: [alive, failed, left] }
        group: { type: string, description: "Its own group, or empty." }
        shard: { type: string }
        ready: { type: boolean }
        documents: { type: integer, description: Those of its own group. }
        behind: { type: boolean }
        self: { type: boolean, description: True for the peer that was asked. }
        holdings: { type: array, items: { $ref: "#/components/schemas/Holding" } }

    Holding:
      type: object
      description: A peer's own group, or one that it replicates.
      required: [group, shard, owner, ready, behind, lag, documents]
      properties:
        group: { type: string }
        shard: { type: string }
        owner: { type: boolean, description: "True if the peer has folders in the group, false for a pure replica." }
        ready: { type: boolean }
        behind: { type: boolean, description: True while it is known to lack changes of the group. }
        lag: { type: integer, description: The members whose latest changes it lacks. Known only of the peer that was asked. }
        documents: { type: integer }

    Cluster:
      type: object
      required: [self, joined, members, groups, missing]
      properties:
        self: { type: string, description: The name of the peer that was asked. }
        joined: { type: boolean }
        members: { type: array, items: { $ref: "#/components/schemas/Member" } }
        groups:
          type: array
          description: One entry for each shard of each group.
          items:
            type: object
            required: [name, shard, members, ready, documents]
            properties:
              name: { type: string }
              shard: { type: string }
              members: { type: array, items: { type: string } }
              ready: { type: integer, description: "Members that are alive, ready and current. 1 means no spare." }
              documents: { type: integer }
              problem: { type: string, description: Why it cannot give a whole answer. }
        missing: { type: array, items: { $ref: "#/components/schemas/Missing" } }

    Status:
      type: object
      required: [name, group, shard, addr, joined, ready, idle, documents, progress, holdings, folders, skipped, skipped_total, problems, memory_bytes, started]
      properties:
        name: { type: string }
        group: { type: string }
        shard: { type: string }
        addr: { type: string }
        url: { type: string, description: The web page's. }
        data_dir: { type: string }
        joined: { type: boolean }
        ready: { type: boolean }
        idle: { type: boolean, description: "Ready, with no work queued." }
        documents: { type: integer }
        progress:
          type: object
          description: The files of the work under way. `total` may still grow.
          required: [done, total]
          properties: { done: { type: integer }, total: { type: integer } }
        holdings: { type: array, items: { $ref: "#/components/schemas/Holding" } }
        folders:
          type: array
          items:
            type: object
            required: [path, online]
            properties: { path: { type: string }, online: { type: boolean } }
        skipped:
          type: array
          items:
            type: object
            required: [file, reason]
            properties: { file: { type: string }, reason: { type: string } }
        skipped_total: { type: integer }
        problems: { type: array, items: { type: string }, description: "Faults that need a person, such as a full disk." }
        memory_bytes: { type: integer, format: int64 }
        started: { type: string, format: date-time }
