package web

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"

	"peersearch/internal/api"
	"peersearch/search"
)

func loadSpec(t *testing.T) *openapi3.T {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	must(t, err)
	must(t, spec.Validate(t.Context()))
	return spec
}

func TestSpecListsExactlyTheRoutesAndWhichNeedAToken(t *testing.T) {
	f := serve(t, &fakeBackend{})
	var documented, served []string
	for path, item := range loadSpec(t).Paths.Map() {
		for method, operation := range item.Operations() {
			documented = append(documented, method+" "+path)
			needsToken := operation.Security == nil
			for _, bearer := range []string{"", "peer_wrong"} {
				got := f.do(f.request(method, path, bearer, ""))
				if (got.status == http.StatusUnauthorized) != needsToken {
					t.Errorf("%s %s with token %q: status %d", method, path, bearer, got.status)
				}
			}
		}
	}
	for _, route := range f.routes() {
		served = append(served, route.method+" "+route.path)
	}
	slices.Sort(documented)
	slices.Sort(served)
	if !slices.Equal(documented, served) {
		t.Errorf("documented %q, served %q", documented, served)
	}
}

func TestSpecStatesTheBoundsOfEveryParameter(t *testing.T) {
	f := serve(t, &fakeBackend{})
	for path, item := range loadSpec(t).Paths.Map() {
		if item.Get == nil {
			continue
		}
		for _, parameter := range item.Get.Parameters {
			schema, want := parameter.Value.Schema.Value, map[string]int{}
			if !schema.Type.Is("string") {
				want["nonsense"] = http.StatusBadRequest
			}
			for step, bound := range map[int]*float64{-1: schema.Min, 1: schema.Max} {
				if bound != nil {
					want[strconv.Itoa(int(*bound))], want[strconv.Itoa(int(*bound)+step)] = http.StatusOK, http.StatusBadRequest
				}
			}
			for value, status := range want {
				url := path + "?q=fee&" + parameter.Value.Name + "=" + value
				if got := f.get(url, f.all); got.status != status {
					t.Errorf("%s: status %d, want %d", url, got.status, status)
				}
			}
		}
	}
}

func TestAnswersMatchTheSpec(t *testing.T) {
	router, err := legacy.NewRouter(loadSpec(t))
	must(t, err)
	check := func(f *fixture, request *http.Request, status int) {
		t.Helper()
		got := f.do(request)
		route, pathParams, err := router.FindRoute(request)
		must(t, err)
		input := &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: pathParams, Route: route},
			Status:                 got.status, Header: got.header,
		}
		if err := openapi3filter.ValidateResponse(t.Context(), input.SetBodyBytes([]byte(got.body))); err != nil || got.status != status {
			t.Errorf("%s: status %d, want %d: %v", request.URL, got.status, status, err)
		}
		if status != http.StatusInternalServerError && route.Operation.Responses.Status(status) == nil {
			t.Errorf("%s: status %d is not documented", request.URL, status)
		}
	}

	for _, c := range []struct {
		path   string
		err    error
		status int
	}{
		{"/api/search?q=fee", nil, 200},
		{"/api/search", nil, 400},
		{"/api/search?q=%22open", nil, 400},
		{"/api/search?q=fee", &search.InvalidError{Message: "too many words"}, 400},
		{"/api/search?q=fee", search.ErrOverloaded, 429},
		{"/api/search?q=fee", errors.New("unforeseen"), 500},
		{"/api/documents/01", nil, 200},
		{"/api/documents/01", search.ErrNotFound, 404},
		{"/api/documents/01", fmt.Errorf("%w: legal", search.ErrUnavailable), 503},
		{"/api/members", nil, 200},
		{"/api/cluster", nil, 200},
		{"/api/status", nil, 200},
		{"/api/status?member=both", nil, 200},
		{"/api/status?member=nobody", nil, 404},
		{"/healthz", nil, 200},
		{"/readyz", nil, 200},
	} {
		f := serve(t, &fakeBackend{err: c.err})
		check(f, f.request(http.MethodGet, c.path, f.all, ""), c.status)
		check(f, f.request(http.MethodGet, c.path, f.legal, ""), c.status)
	}

	f := serve(t, &fakeBackend{notReady: true})
	check(f, f.request(http.MethodGet, "/readyz", "", ""), 503)
	check(f, f.request(http.MethodGet, "/api/status?member=secret-old", f.all, ""), 503)
	check(f, f.request(http.MethodGet, "/metrics", f.all, ""), 200)
	check(f, f.request(http.MethodGet, "/metrics", f.legal, ""), 403)
	check(f, f.request(http.MethodGet, "/metrics", "", ""), 401)
	_, code, _ := strings.Cut(f.SignInURL(), "#code=")
	check(f, f.request(http.MethodPost, "/api/session", "", `{"code": "`+code+`"}`), 200)
	check(f, f.request(http.MethodPost, "/api/session", "", `{"code": "`+code+`"}`), 401)
	check(f, f.request(http.MethodPost, "/api/session", "", `code`), 400)
	check(f, f.request(http.MethodPost, "/api/session", "", strings.Repeat(" ", maxBodyBytes+1)), 413)
}

// Answers show only the fields that they happen to use, so the types are compared too.
func TestSpecHasExactlyTheFieldsOfTheTypes(t *testing.T) {
	schemas := loadSpec(t).Components.Schemas
	for name, goType := range map[string]reflect.Type{
		"Result":   reflect.TypeFor[search.Result](),
		"Document": reflect.TypeFor[search.Document](),
		"Cluster":  reflect.TypeFor[api.Cluster](),
		"Status":   reflect.TypeFor[api.Status](),
		"Error":    reflect.TypeFor[refusal](),
	} {
		compareSchema(t, name, schemas[name].Value, goType)
	}
}

func compareSchema(t *testing.T, where string, schema *openapi3.Schema, goType reflect.Type) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	want := jsonTypeOf(goType)
	switch {
	case !schema.Type.Is(want):
		t.Errorf("%s is documented as %v, and is %s", where, schema.Type, want)
	case want == "array":
		compareSchema(t, where+"[]", schema.Items.Value, goType.Elem())
	case want == "object":
		unmatched := maps.Clone(schema.Properties)
		for field := range goType.Fields() {
			name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.IsExported() || name == "-" {
				continue
			}
			if unmatched[name] == nil {
				t.Errorf("%s.%s is not documented", where, name)
				continue
			}
			if always := option == ""; always != slices.Contains(schema.Required, name) {
				t.Errorf("%s.%s: always present is %v, and the spec says otherwise", where, name, always)
			}
			compareSchema(t, where+"."+name, unmatched[name].Value, field.Type)
			delete(unmatched, name)
		}
		for name := range unmatched {
			t.Errorf("%s.%s is documented and does not exist", where, name)
		}
	}
}

func jsonTypeOf(goType reflect.Type) string {
	switch zero := reflect.Zero(goType); {
	case zero.Kind() == reflect.String, goType == reflect.TypeFor[time.Time]():
		return "string"
	case zero.Kind() == reflect.Bool:
		return "boolean"
	case zero.Kind() == reflect.Slice:
		return "array"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	}
	return "object"
}
