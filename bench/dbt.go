package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"forge-lsp/internal/lspclient"
)

// The project has layers of equal size. A model reads two of the layer before it, and each folder has one YAML file.
const (
	dbtLayers, dbtFolders, dbtModelsInFolder = 5, 50, 20
	dbtWidth                                 = dbtFolders * dbtModelsInFolder
)

const dbtProject = `name: large
vars:
  methods: [card, cash, voucher]
models:
  large:
    layer0: {+schema: staging}
    layer4: {+schema: marts, +materialized: table}
`

const dbtMacros = `{% macro euros(cents) %}{{ return(adapter.dispatch('euros')(cents)) }}{% endmacro %}
{% macro postgres__euros(cents) %}round({{ cents }} / 100.0, 2){% endmacro %}
{% macro key_of(columns) %}
  {%- set parts = [] %}
  {%- for column in columns %}{% do parts.append("coalesce(" ~ dbt.cast(column, dbt.type_string()) ~ ", '')") %}{% endfor %}
  {{- dbt.hash(dbt.concat(parts)) }}
{% endmacro %}
`

const dbtStaging = `with source as (select * from {{ source('raw_%[1]d', 'table_%[2]d') }}),
renamed as (
    select
        id, customer_id, method, status,
        {{ key_of(['id', 'customer_id']) }} as row_key,
        {{ euros('cents') }} as amount,
        {{ dbt.date_trunc('day', 'made_at') }} as made_on
    from source
)
select * from renamed
`

const dbtMart = `{{ config(materialized='%[4]s', unique_key='id') }}
with own as (select * from {{ ref('model_%[1]d_%[2]d') }}),
other as (
    select customer_id,
        {%% for method in var('methods') %%}
        sum(case when method = '{{ method }}' then amount else 0 end) as {{ method }}_amount,
        {%% endfor %%}
        max(made_on) as last_on
    from {{ ref('model_%[1]d_%[3]d') }}
    group by 1
)
select
    own.id, own.customer_id, own.method, own.status,
    {{ key_of(['own.id', 'other.last_on']) }} as row_key,
    own.amount + other.card_amount as amount,
    greatest(own.made_on, other.last_on) as made_on,
    other.cash_amount, other.voucher_amount
from own left join other on other.customer_id = own.customer_id
{%% if is_incremental() %%} where own.made_on > (select max(made_on) from {{ this }}) {%% endif %%}
`

const dbtProperties = `  - name: model_%[1]d_%[2]d
    description: Model %[2]d of layer %[1]d.
    columns:
      - name: id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships: {to: "ref('model_0_%[2]d')", field: customer_id}
      - name: amount
        description: In euros.
`

func dbtFiles() map[string]string {
	files := map[string]string{"dbt_project.yml": dbtProject, "macros/all.sql": dbtMacros}
	for layer := range dbtLayers {
		for folder := range dbtFolders {
			prefix := fmt.Sprintf("models/layer%d/area%d/", layer, folder)
			properties, sources := "models:\n", fmt.Sprintf("sources:\n  - name: raw_%d\n    tables:\n", folder)
			for n := folder * dbtModelsInFolder; n < (folder+1)*dbtModelsInFolder; n++ {
				sql := fmt.Sprintf(dbtStaging, folder, n)
				if layer > 0 {
					sql = fmt.Sprintf(dbtMart, layer-1, n, (n*7+1)%dbtWidth, []string{"incremental", "view", "table"}[n%3])
				}
				files[fmt.Sprintf("%smodel_%d_%d.sql", prefix, layer, n)] = sql
				properties, sources = properties+fmt.Sprintf(dbtProperties, layer, n), sources+fmt.Sprintf("      - name: table_%d\n", n)
			}
			if files[prefix+"schema.yml"] = properties; layer == 0 {
				files[prefix+"sources.yml"] = sources
			}
		}
	}
	return files
}

func timeDbt(scratch string) error {
	root, err := filepath.Abs(scratch)
	for name, content := range dbtFiles() {
		file := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600))
	}
	if err != nil {
		return err
	}
	checked, err := timeCommand(3, *binary, "check", root)
	if err != nil {
		return err
	} else if !strings.HasPrefix(string(checked.output), "0 errors, 0 warnings") { // a hint would mean that something was not rendered
		return fmt.Errorf("the project is not understood: %.500s", checked.output)
	}
	row("cold `check` of a dbt project of 5,000 models", "%s", checked)
	indexed, err := timeCommand(1, *binary, "index", root)
	if err != nil {
		return err
	}
	row("first `index` of it", "%s", indexed)

	server, _ := launched(*binary, "serve")
	client, err := lspclient.Start(server, root, nil)
	if err != nil {
		return err
	}
	if _, err = client.Diagnostics("."); err == nil {
		const last = "models/layer4/area0/model_4_0.sql"
		err = errors.Join(
			timeTyping(client, "keystroke to diagnostics, in a model of the first layer", "models/layer0/area0/model_0_0.sql", "method, status,"),
			timeTyping(client, "keystroke to diagnostics, in a model of the last layer", last, "own.status,"),
			timeSwaps(client, "the same in its `config`", last, "unique_key='id'", "unique_key='row_key'"),
			timeSwaps(client, "the same in a description in YAML", "models/layer2/area0/schema.yml", "Model 0 of", "Model zero of"),
			timeSwaps(client, "the same in a macro that every model calls", "macros/all.sql", `", '')"`, `", '-')"`))
	}
	return errors.Join(err, client.Close())
}

// timeSwaps times edits from one text to another and back.
func timeSwaps(client *lspclient.Client, title, path string, texts ...string) error {
	return latency(title, 20, func(i int) error {
		if err := client.Replace(path, texts[i%2], texts[1-i%2]); err != nil {
			return err
		}
		_, err := client.Diagnostics(path)
		return err
	})
}
