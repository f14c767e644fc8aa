import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import org.apache.maven.repository.internal.MavenRepositorySystemUtils;
import org.eclipse.aether.*;
import org.eclipse.aether.artifact.*;
import org.eclipse.aether.collection.*;
import org.eclipse.aether.connector.basic.BasicRepositoryConnectorFactory;
import org.eclipse.aether.graph.*;
import org.eclipse.aether.repository.*;
import org.eclipse.aether.resolution.*;
import org.eclipse.aether.spi.connector.RepositoryConnectorFactory;
import org.eclipse.aether.spi.connector.transport.*;
import org.eclipse.aether.util.graph.transformer.*;
import org.eclipse.aether.util.graph.version.HighestVersionFilter;
import org.eclipse.aether.util.graph.visitor.PreorderNodeListGenerator;
import org.eclipse.aether.util.repository.SimpleArtifactDescriptorPolicy;

/**
 * Maven's resolver, with no network and no plugins: it asks the host for each POM.
 *
 * Messages are lines of fields, separated by tabs. The host sends `needs` and `manages` with a dependency each, and then
 * `nearest` or `highest`; or it sends `describe`. Each answer closes with `end`.
 */
public class Resolve {
    static final BufferedReader IN = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    static final List<RemoteRepository> HOST = List.of(new RemoteRepository.Builder("host", "default", "host://host/").build());
    static RepositorySystem system;

    public static void main(String[] arguments) throws IOException {
        System.setOut(System.err);
        var locator = MavenRepositorySystemUtils.newServiceLocator();
        locator.addService(RepositoryConnectorFactory.class, BasicRepositoryConnectorFactory.class);
        locator.setServices(TransporterFactory.class, new Host());
        system = locator.getService(RepositorySystem.class);
        var request = new CollectRequest();
        for (String line; (line = IN.readLine()) != null; ) {
            String[] fields = line.split("\t", -1);
            switch (fields[0]) {
                case "needs" -> request.addDependency(dependency(fields));
                case "manages" -> request.addManagedDependency(dependency(fields));
                case "describe" -> describe(dependency(fields).getArtifact());
                default -> {
                    collect(request, fields[0].equals("highest"));
                    request = new CollectRequest();
                }
            }
        }
    }

    static void describe(Artifact artifact) throws IOException {
        try {
            var found = system.readArtifactDescriptor(session(false), new ArtifactDescriptorRequest(artifact, HOST, ""));
            found.getDependencies().forEach(each -> send("needs", each));
            found.getManagedDependencies().forEach(each -> send("manages", each));
        } catch (ArtifactDescriptorException fault) {
            send("unread", artifact);
        }
        say("end");
    }

    static void collect(CollectRequest request, boolean highest) throws IOException {
        var session = session(true);
        if (highest) {
            session.setVersionFilter(new HighestVersionFilter());
            session.setDependencyGraphTransformer(new ConflictResolver(
                    new Highest(), new JavaScopeSelector(), new SimpleOptionalitySelector(), new JavaScopeDeriver()));
        }
        CollectResult result;
        try {
            result = system.collectDependencies(session, request.setRepositories(HOST));
        } catch (DependencyCollectionException fault) {
            result = fault.getResult();
        }
        for (Exception fault : result.getExceptions()) {
            if (fault instanceof VersionRangeResolutionException range) send("lacks", range.getResult().getRequest().getArtifact());
            else if (fault instanceof ArtifactDescriptorException pom) send("unread", pom.getResult().getRequest().getArtifact());
            else say("fault", String.valueOf(fault.getMessage()));
        }
        var nodes = new PreorderNodeListGenerator();
        result.getRoot().accept(nodes);
        nodes.getDependencies(true).forEach(each -> send("chosen", each));
        say("end");
    }

    static DefaultRepositorySystemSession session(boolean lenient) throws IOException {
        var session = MavenRepositorySystemUtils.newSession();
        var empty = new LocalRepository(Files.createTempDirectory(Path.of("").toAbsolutePath(), "local").toFile(), "simple");
        session.setLocalRepositoryManager(system.newLocalRepositoryManager(session, empty));
        session.setChecksumPolicy(RepositoryPolicy.CHECKSUM_POLICY_IGNORE); // the host has checked them
        session.setIgnoreArtifactDescriptorRepositories(true);
        session.setArtifactDescriptorPolicy(new SimpleArtifactDescriptorPolicy(lenient, lenient));
        session.setSystemProperties(System.getProperties());
        for (String name : List.of("basedir", "project.basedir")) session.setUserProperty(name, "/project");
        session.setRepositoryListener(new AbstractRepositoryListener() {
            public void artifactDescriptorInvalid(RepositoryEvent event) { send("unread", event.getArtifact()); }
            public void artifactDescriptorMissing(RepositoryEvent event) { send("unread", event.getArtifact()); }
        });
        return session;
    }

    static Dependency dependency(String[] fields) {
        var exclusions = Stream.of(fields[7].split(" ")).filter(each -> each.contains(":"))
                .map(each -> new Exclusion(each.split(":", -1)[0], each.split(":", -1)[1], "*", "*")).toList();
        var artifact = new DefaultArtifact(fields[1], fields[2], fields[5], fields[6], fields[3]);
        return new Dependency(artifact, fields[4], null, exclusions);
    }

    static void send(String kind, Artifact artifact) {
        send(kind, new Dependency(artifact, ""));
    }

    static void send(String kind, Dependency dependency) {
        Artifact its = dependency.getArtifact();
        String exclusions = dependency.getExclusions().stream()
                .map(each -> each.getGroupId() + ":" + each.getArtifactId()).collect(Collectors.joining(" "));
        say(kind, its.getGroupId(), its.getArtifactId(), its.getVersion(), dependency.getScope(), its.getClassifier(),
                its.getExtension(), exclusions);
    }

    static synchronized void say(String... fields) {
        OUT.println(Stream.of(fields).map(each -> each.replaceAll("\\s", " ")).collect(Collectors.joining("\t")));
    }

    static synchronized byte[] fetch(String path) throws IOException {
        say("get", path);
        byte[] content = Base64.getDecoder().decode(IN.readLine());
        if (content.length == 0) throw new FileNotFoundException(path);
        return content;
    }

    /** Gradle's rule for a conflict. */
    static class Highest extends ConflictResolver.VersionSelector {
        public void selectVersion(ConflictResolver.ConflictContext conflict) {
            conflict.setWinner(Collections.max(conflict.getItems(), Comparator.comparing(each -> each.getNode().getVersion())));
        }
    }

    static class Host implements TransporterFactory {
        public float getPriority() { return 1; }

        public Transporter newInstance(RepositorySystemSession session, RemoteRepository repository) {
            return new AbstractTransporter() {
                public int classify(Throwable error) { return ERROR_NOT_FOUND; }
                protected void implPeek(PeekTask task) throws IOException { fetch(task.getLocation().getPath()); }
                protected void implPut(PutTask task) { throw new UnsupportedOperationException(); }
                protected void implClose() {}

                protected void implGet(GetTask task) throws Exception {
                    byte[] content = fetch(task.getLocation().getPath());
                    utilGet(task, new ByteArrayInputStream(content), true, content.length, false);
                }
            };
        }
    }
}
