site_name: nego-offline
site_description: Turn negotiation logs into a negotiating agent
use_directory_urls: false # so that site/index.html opens from disk

theme:
  name: material
  font: false # it would come from the network
  features: [navigation.sections, content.code.copy]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            filters: ["!^_", "!^(model_config|family|usual_replay)$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_labels: false
            show_source: false
            line_length: 90

nav:
  - index.md
  - tutorial.md
  - shop-tutorial.md
  - How to:
      - logs.md
      - chat.md
      - closing.md
      - terms.md
      - serving.md
      - shop.md
      - deploying.md
      - studies.md
      - llm.md
      - firmness.md
      - evidence.md
      - reports.md
      - sweeps.md
      - multi-issue.md
      - trade.md
      - environments.md
      - scaling.md
      - own-parts.md
  - Background:
      - method.md
      - language.md
      - results.md
      - limits.md
  - Reference:
      - commands.md
      - settings.md
      - model-folder.md
      - buffer-format.md
      - conversation-format.md
  - API:
      - api/functions.md
      - api/talking.md
      - api/buffers.md
      - api/parts.md
      - api/settings.md
      - api/interop.md
