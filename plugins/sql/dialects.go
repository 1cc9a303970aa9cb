package sql

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
)

// evidence is what a file's own text says about its dialect.
type evidence struct {
	// foreign names the dialect of a statement that PostgreSQL rejects.
	foreign string
	// native means that it has something that only PostgreSQL has.
	native bool
}

var foreignWords = map[string]string{
	"autoincrement": "SQLite", "pragma": "SQLite", "rowid": "SQLite", "nocase": "SQLite",
	"auto_increment": "MySQL", "engine": "MySQL", "unsigned": "MySQL", "duplicate": "MySQL", "`": "MySQL",
	"nvarchar": "SQL Server", "dbo": "SQL Server", "go": "SQL Server", "nonclustered": "SQL Server",
	"varchar2": "Oracle",
}

var foreignFolders = map[string]string{
	"sqlite": "SQLite", "mysql": "MySQL", "mariadb": "MySQL", "mssql": "SQL Server", "sqlserver": "SQL Server",
	"oracle": "Oracle", "clickhouse": "ClickHouse", "snowflake": "Snowflake", "bigquery": "BigQuery", "duckdb": "DuckDB",
}

func evidenceIn(parsed *script.Script) (found evidence) {
	tokens := lex.Borrow("")
	defer tokens.Return()
	for _, statement := range parsed.Statements {
		text := statement.Span.Of(parsed.Text)
		if statement.Problem == nil {
			found.native = found.native || isNative(text[:min(len(text), 2000)])
			continue
		}
		// Only the words where the parser stopped count, as a column may be called anything.
		tokens.Reset(text[:min(len(text), int(statement.Problem.Span.End)+100)])
		at := tokens.Index(statement.Problem.Span.Start)
		for i := at - 1; i <= at+1 && found.foreign == ""; i++ {
			found.foreign = foreignWords[strings.ToLower(tokens.Raw(i))]
		}
	}
	return found
}

func isNative(text string) bool {
	return slices.ContainsFunc([]string{"::", "$$", "serial", "SERIAL", "timestamptz", "TIMESTAMPTZ", "plpgsql", "search_path", "CREATE EXTENSION", "create extension"},
		func(mark string) bool { return strings.Contains(text, mark) })
}

var pathWord = regexp.MustCompile(`sqlite|mysql|mariadb|mssql|sqlserver|oracle|clickhouse|snowflake|bigquery|duckdb|postgres|pgsql`)

// dialectOf judges some files together, since many that are for another database parse all the same.
func (p *planner) dialectOf(group string, files []string) string {
	dialect, foreign, native := "", 0, 0
	p.heed(files...)
	for _, file := range files {
		if p.files[file].Listed {
			return ""
		}
		if found := p.traitsOf(file).evidence; found.native {
			native++
		} else if found.foreign != "" {
			dialect, foreign = found.foreign, foreign+1
		}
	}
	if named := pathWord.FindAllString(strings.ToLower(group), -1); named != nil {
		if dialect = foreignFolders[named[len(named)-1]]; native > foreign {
			return ""
		}
		return dialect
	}
	if native > 0 {
		return ""
	}
	return dialect
}

// setAside marks files as another database's. The first gets the one hint.
func (p *planner) setAside(dialect string, files, excludes []string) {
	for i, file := range files {
		p.change(file, func(s *setting) {
			if s.dialect = dialect; i == 0 {
				s.excludes = strings.Join(excludes, "\x00") + "\x00"
			}
		})
	}
}

// planDialects covers the files outside migration folders: by sqlc's settings, by folder, and one by one.
func (p *planner) planDialects() {
	folders, order := map[string][]string{}, []string(nil)
	for _, file := range p.ordered {
		if folder := path.Dir(file.Path); isSQL(file.Path) && !p.replayed[file.Path] && p.settings[file.Path].dialect == "" && !p.declaredNative[file.Path] && !file.Guest {
			if folders[folder] == nil {
				order = append(order, folder)
			}
			folders[folder] = append(folders[folder], file.Path)
		}
	}
	for _, folder := range order {
		if pathWord.MatchString(strings.ToLower(folder)) {
			if dialect := p.dialectOf(folder, folders[folder]); dialect != "" {
				p.setAside(dialect, folders[folder], []string{folder})
				continue
			}
		}
		for _, file := range folders[folder] {
			if p.traitsOf(file).foreign == "" {
				continue
			}
			if dialect := p.dialectOf(path.Base(file), []string{file}); dialect != "" {
				p.setAside(dialect, []string{file}, []string{file})
			}
		}
	}
}

func isSQLCSettings(file string) bool {
	return slices.Contains([]string{"sqlc.yaml", "sqlc.yml", "sqlc.json"}, path.Base(file))
}

// pathList is one path, or a list of them.
type pathList []string

func (l *pathList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = pathList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// planSQLC follows the engine of each sqlc package. Settings that cannot be read are sqlc's to report.
func (p *planner) planSQLC(file, text string) {
	type sqlcPackage struct {
		Engine          string
		Schema, Queries pathList
	}
	var settings struct{ SQL, Packages []sqlcPackage }
	if yaml.Unmarshal([]byte(text), &settings) != nil {
		return
	}
	for _, entry := range slices.Concat(settings.SQL, settings.Packages) {
		var roots, files []string
		for _, root := range slices.Concat(entry.Schema, entry.Queries) {
			roots = append(roots, path.Join(path.Dir(file), root))
		}
		slices.Sort(roots)
		roots = slices.Compact(roots)
		for _, candidate := range p.ordered {
			if isSQL(candidate.Path) && !candidate.Listed && slices.ContainsFunc(roots, func(root string) bool {
				matches, _ := path.Match(root, candidate.Path)
				return matches || path.Dir(candidate.Path) == root
			}) {
				files = append(files, candidate.Path)
			}
		}
		if dialect := foreignFolders[entry.Engine]; dialect != "" {
			p.setAside(dialect, files, roots)
			continue
		}
		for _, native := range files {
			p.declaredNative[native] = true
		}
	}
}
